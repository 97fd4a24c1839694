//! Which addresses a webhook may lead to. Otherwise whoever adds one could have Braid call the
//! databases, or the cloud's metadata service, from inside.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    sync::{Arc, LazyLock},
};

use braid_domain::Invalid;
use ipnet::IpNet;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

const REFUSED: Invalid = Invalid(
    "the address is private, loopback, link-local or reserved, and not in BRAID_WEBHOOK_NETWORKS",
);

/// All that is not public unicast. In IPv6 that is everything outside `2000::/3`, and some of it.
static NOT_PUBLIC: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
     192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24
     224.0.0.0/3 168.63.129.16/32
     ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16 3fff::/20"
        .split_whitespace()
        .map(|network| network.parse().expect("a network"))
        .collect()
});

/// Public addresses, and the networks that the operator has opened besides.
#[derive(Clone)]
pub struct Reach(pub Arc<[IpNet]>);

impl Reach {
    fn check(&self, address: IpAddr) -> Result<(), Invalid> {
        let address = match address.to_canonical() {
            // A NAT64 gateway passes these on to the IPv4 address in their last 32 bits.
            IpAddr::V6(it) if it.segments().starts_with(&[0x64, 0xff9b, 0, 0, 0, 0]) => {
                Ipv4Addr::from_bits(it.to_bits() as u32).into()
            }
            other => other,
        };
        let is_in = |networks: &[IpNet]| networks.iter().any(|it| it.contains(&address));
        if is_in(&NOT_PUBLIC) && !is_in(&self.0) { Err(REFUSED) } else { Ok(()) }
    }

    /// Checks a host that is written as an address, which no resolver would see.
    pub fn check_literal(&self, url: &Url) -> Result<(), Invalid> {
        match url.host() {
            Some(Host::Ipv4(address)) => self.check(address.into()),
            Some(Host::Ipv6(address)) => self.check(address.into()),
            _ => Ok(()),
        }
    }

    /// Keeps those of a name's addresses that may be reached, and refuses a name with none.
    pub fn keep(
        &self,
        found: impl Iterator<Item = SocketAddr>,
    ) -> Result<Vec<SocketAddr>, Invalid> {
        let kept: Vec<_> = found.filter(|it| self.check(it.ip()).is_ok()).collect();
        if kept.is_empty() { Err(REFUSED) } else { Ok(kept) }
    }
}

/// The client connects to the very addresses that were checked, so a name cannot change in between.
impl Resolve for Reach {
    fn resolve(&self, name: Name) -> Resolving {
        let reach = self.clone();
        Box::pin(async move {
            let kept = reach.keep(tokio::net::lookup_host((name.as_str(), 0)).await?)?;
            Ok(Box::new(kept.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(networks: &[&str], host: &str) -> bool {
        let reach = Reach(networks.iter().map(|it| it.parse().unwrap()).collect());
        reach.check_literal(&format!("http://{host}/").parse().unwrap()).is_ok()
    }

    #[test]
    fn only_public_addresses_pass_however_they_are_written() {
        let refused = "0.0.0.0 0 127.0.0.1 127.1 2130706433 0x7f.0.0.1 0177.0.0.1 10.255.255.255
            172.16.0.0 172.31.255.255 192.168.1.1 169.254.0.1 100.64.0.1 198.19.0.1 168.63.129.16
            224.0.0.1 255.255.255.255 [::] [::1] [::7f00:1] [::ffff:127.0.0.1] [::ffff:a00:1]
            [64:ff9b::a00:1] [64:ff9b:1::1] [2002:7f00:1::] [2001::1] [fc00::1] [fd12::1] [fe80::1]
            [fec0::1] [ff02::1]";
        for host in refused.split_whitespace() {
            assert!(!allows(&[], host), "{host}");
        }
        let public = "9.255.255.255 11.0.0.0 172.15.255.255 172.32.0.0 100.128.0.0 223.255.255.255
            [2600::1] [2001:200::1] [::ffff:11.0.0.1] [64:ff9b::b00:1]";
        for host in public.split_whitespace() {
            assert!(allows(&[], host), "{host}");
        }
    }

    #[test]
    fn an_opened_network_opens_nothing_else() {
        let seen = ["10.1.2.3", "[::ffff:10.1.2.3]", "10.2.0.1", "127.0.0.1"];
        assert_eq!(seen.map(|host| allows(&["10.1.0.0/16"], host)), [true, true, false, false]);
    }

    #[test]
    fn a_name_keeps_only_its_public_addresses() {
        let [private, public] = ["10.0.0.1:0", "11.0.0.1:0"].map(|it| it.parse().unwrap());
        let reach = Reach([].into());
        assert_eq!(reach.keep([private, public].into_iter()), Ok(vec![public]));
        assert_eq!(reach.keep([private].into_iter()), Err(REFUSED));
    }
}
