//! The flags of `braid import` and `braid export`.

use std::path::PathBuf;

use braid_pipeline::RunOptions;

/// What to import, and how.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct ImportArgs {
    /// Accounts, as name,password,avatar_url: files, folders, or - for standard input
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub users: Vec<PathBuf>,

    /// Follows, as followee,follower: files, folders, or - for standard input
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub links: Vec<PathBuf>,

    /// Comments, one JSON object a line, in Braid's form or Reddit's: files, folders, or -
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub posts: Vec<PathBuf>,

    /// Restore a folder that `braid export` wrote
    #[arg(
        long,
        value_name = "DIR",
        conflicts_with_all = ["users", "links", "posts", "links_order", "create_users", "limit", "encoding"]
    )]
    pub from: Option<PathBuf>,

    /// The order of the columns in a links file whose header does not say
    #[arg(long, value_name = "ORDER")]
    pub links_order: Option<LinksOrder>,

    /// Make accounts, with no password, for names that only links or comments mention
    #[arg(long)]
    pub create_users: bool,

    /// Give follows and comments to accounts of the same name that people registered here
    #[arg(long)]
    pub merge_existing: bool,

    #[command(flatten)]
    pub run: RunOptions,
}

/// Which column of a links file holds the follower.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum LinksOrder {
    /// The second follows the first, as in Braid's links.csv
    #[value(name = "followee,follower", aliases = ["followee-first", "followee-follower"])]
    FolloweeFirst,
    /// The first follows the second, as in most public edge lists
    #[value(name = "follower,followee", aliases = ["follower-first", "follower-followee"])]
    FollowerFirst,
}

/// Where to export to.
#[derive(Clone, Debug, clap::Args)]
pub struct ExportArgs {
    /// The folder to write, which must not hold another export
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
}
