//! A social-network backend whose timelines are fast and never stale.
