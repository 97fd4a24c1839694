//! `braid qr`: what `/qrcode` does, from a shell.

use std::io::{self, Write};

use braid_qrcode::Grid;

#[derive(clap::Subcommand)]
pub enum Qr {
    /// Print the code of a text of up to 22 ASCII characters
    Encode {
        text: String,
        /// Also draw the symbol
        #[arg(long)]
        draw: bool,
    },
    /// Print the text in the code of a 32×32 picture, or in one that encode printed
    Decode {
        code: String,
        /// First draw the cells, even if they hold no symbol
        #[arg(long)]
        draw: bool,
    },
}

impl Qr {
    pub fn run(self) -> anyhow::Result<()> {
        let show = |grid: Grid, draw: bool| {
            if draw {
                write!(io::stdout(), "{grid}")?;
            }
            io::Result::Ok(grid)
        };
        let line = match self {
            Self::Encode { text, draw } => show(Grid::symbol(text.as_bytes())?, draw)?.code(),
            Self::Decode { code, draw } => show(Grid::from_code(code.as_bytes())?, draw)?.text()?,
        };
        Ok(writeln!(io::stdout(), "{line}")?)
    }
}
