//! Every write, and the rules that guard it.
