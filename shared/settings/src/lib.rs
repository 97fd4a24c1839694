//! Settings from flags, the environment and a TOML file.
