//! Import, export and restore.
