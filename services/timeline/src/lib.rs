//! Every read: the fan-out and merge over the three stores.
