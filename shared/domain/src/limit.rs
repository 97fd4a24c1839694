//! The kinds of rate limit, and how an operator changes them.

use std::{fmt, str::FromStr, time::Duration};

use serde::{
    Deserialize, Serialize,
    de::{IntoDeserializer, value},
};

/// What is counted. `docs/moderation.md` says what falls under each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Post,
    Retry,
    Edit,
    Vote,
    Follow,
    Report,
    Account,
    Export,
    Moderation,
    Other,
    Key,
    SignUp,
    SharedSignUp,
    WrongPassword,
    WrongLogins,
}

/// So many at once, and then one for each interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    pub burst: u32,
    pub each: Duration,
}

/// One item of `BRAID_RATE_LIMITS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LimitSetting {
    On,
    Off,
    Set(Limit, Rate),
}

impl Limit {
    /// Its rate under some settings, of which the last that bears on it counts.
    pub fn rate(self, settings: &[LimitSetting]) -> Option<Rate> {
        let guards_passwords = matches!(self, Self::WrongPassword | Self::WrongLogins);
        let last = settings.iter().rev().find_map(|setting| match *setting {
            LimitSetting::Off if !guards_passwords => Some(None),
            LimitSetting::Set(limit, rate) if limit == self => Some(Some(rate)),
            _ => None,
        });
        last.unwrap_or(Some(self.default_rate()))
    }

    fn default_rate(self) -> Rate {
        let (burst, millis) = match self {
            Self::Post | Self::Edit => (60, 3000),
            Self::Vote | Self::Follow => (120, 1000),
            Self::Retry | Self::Other => (300, 1000),
            Self::Report => (20, 60_000),
            Self::Account | Self::SharedSignUp => (30, 10_000),
            Self::Export => (5, 600_000),
            Self::Moderation => (600, 200),
            Self::Key => (6000, 10),
            Self::SignUp => (10, 300_000),
            Self::WrongPassword => (10, 60_000),
            Self::WrongLogins => (100, 6000),
        };
        Rate { burst, each: Duration::from_millis(millis) }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for LimitSetting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const FORM: &str = "give on, off, or KIND=BURST/SECONDS, such as post=60/3, \
            where BURST is 1 to 1000000 and SECONDS is 0.001 to 86400";
        let (kind, rate) = match text.trim() {
            "on" | "true" => return Ok(Self::On),
            "off" | "false" => return Ok(Self::Off),
            text => text.split_once('=').ok_or(FORM)?,
        };
        let limit = Limit::deserialize(kind.trim().into_deserializer())
            .map_err(|error: value::Error| error.to_string())?;
        let (burst, seconds) = rate.split_once('/').ok_or(FORM)?;
        match (burst.trim().parse(), seconds.trim().parse::<f64>()) {
            (Ok(burst @ 1..=1_000_000), Ok(seconds @ 0.001..=86_400.0)) => {
                let each = Duration::from_millis((seconds * 1000.0).round() as u64);
                Ok(Self::Set(limit, Rate { burst, each }))
            }
            _ => Err(FORM.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn off_spares_the_limits_on_passwords_and_those_that_are_set_after_it() {
        let settings = ["off", " vote = 5/0.25"].map(|text| text.parse().unwrap());
        let five = Rate { burst: 5, each: Duration::from_millis(250) };
        assert_eq!((Limit::Post.rate(&settings), Limit::Vote.rate(&settings)), (None, Some(five)));
        assert_eq!(Limit::WrongPassword.rate(&settings).map(|rate| rate.burst), Some(10));
        for bad in ["", "post", "post=5", "post=0/1", "post=5/0", "post=5/NaN", "posts=5/1"] {
            assert!(bad.parse::<LimitSetting>().is_err(), "{bad}");
        }
    }
}
