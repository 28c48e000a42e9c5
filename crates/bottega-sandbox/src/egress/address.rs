//! Which addresses are public, after IANA's registries of special-purpose addresses.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{Ipv4Net, Ipv6Net};

const fn version_4(octets: [u8; 4], prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::from_octets(octets), prefix)
}

const fn version_6(first: u16, second: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(first, second, 0, 0, 0, 0, 0, 0), prefix)
}

const SPECIAL_VERSION_4: [Ipv4Net; 15] = [
    version_4([0, 0, 0, 0], 8),        // this host
    version_4([10, 0, 0, 0], 8),       // private
    version_4([100, 64, 0, 0], 10),    // carrier-grade NAT
    version_4([127, 0, 0, 0], 8),      // loopback
    version_4([168, 63, 129, 16], 32), // Azure's host agent, despite its public number
    version_4([169, 254, 0, 0], 16),   // link-local, with cloud metadata
    version_4([172, 16, 0, 0], 12),    // private
    version_4([192, 0, 0, 0], 24),     // protocol assignments
    version_4([192, 0, 2, 0], 24),     // documentation
    version_4([192, 88, 99, 0], 24),   // 6to4 relays
    version_4([192, 168, 0, 0], 16),   // private
    version_4([198, 18, 0, 0], 15),    // benchmarks
    version_4([198, 51, 100, 0], 24),  // documentation
    version_4([203, 0, 113, 0], 24),   // documentation
    version_4([224, 0, 0, 0], 3),      // multicast, reserved and broadcast
];

const GLOBAL_UNICAST: Ipv6Net = version_6(0x2000, 0, 3);
const NAT64: Ipv6Net = version_6(0x64, 0xff9b, 96);
const SPECIAL_VERSION_6: [Ipv6Net; 4] = [
    version_6(0x2001, 0, 23),     // protocol assignments, with Teredo
    version_6(0x2001, 0xdb8, 32), // documentation
    version_6(0x2002, 0, 16),     // 6to4
    version_6(0x3fff, 0, 20),     // documentation
];

pub(super) fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => !SPECIAL_VERSION_4.iter().any(|range| range.contains(&address)),
        // On a network without IPv4 this is how public IPv4 hosts are reached.
        IpAddr::V6(address) if NAT64.contains(&address) => {
            let [.., first, second, third, fourth] = address.octets();
            is_public([first, second, third, fourth].into())
        }
        IpAddr::V6(address) => {
            GLOBAL_UNICAST.contains(&address)
                && !SPECIAL_VERSION_6.iter().any(|range| range.contains(&address))
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_global_addresses_are_public() {
        let public = "1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 \
            172.32.0.0 223.255.255.255 2606:4700::1 2001:200::1 ::ffff:1.1.1.1 64:ff9b::1.1.1.1";
        let other = "0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.100.100.200 127.0.0.1 127.255.0.1 \
            168.63.129.16 169.254.169.254 172.16.0.1 172.31.255.255 192.0.0.192 192.0.2.1 \
            192.168.1.1 198.19.0.1 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255 \
            :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::ffff:0:10.0.0.1 \
            64:ff9b::169.254.169.254 64:ff9b:1::1 100::1 2001::1 2001:db8::1 2002:7f00:1:: \
            3fff::1 5f00::1 fc00::1 fd00:ec2::254 fe80::1 fec0::1 ff02::1";
        for (addresses, expected) in [(public, true), (other, false)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }

    /// Addresses that share a few first octets, so that the edges of the ranges are hit often.
    fn near_a_range() -> impl Strategy<Value = Ipv4Addr> {
        let first =
            prop::sample::select(&[0, 9, 10, 11, 100, 127, 169, 172, 192, 223, 224, 255][..]);
        let second = prop_oneof![any::<u8>(), Just(168), Just(254)];
        (first, second, any::<u8>(), any::<u8>())
            .prop_map(|octets| Ipv4Addr::from_octets(octets.into()))
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_the_standard_library_calls_local_is_not_public(address in near_a_range()) {
            let is_local = address.is_private() || address.is_loopback() || address.is_link_local();
            prop_assert!(!(is_public(address.into()) && (is_local || address.is_multicast())));
        }

        #[test]
        fn wrapping_an_address_in_version_6_opens_nothing(address in near_a_range()) {
            let bits = u128::from(address.to_bits());
            let translated = Ipv6Addr::from_bits(NAT64.addr().to_bits() | bits);
            for wrapped in [address.to_ipv6_mapped(), translated] {
                prop_assert_eq!(is_public(wrapped.into()), is_public(address.into()));
            }
            for tunnelled in [bits, 0x2002 << 112 | bits << 80, 0x2001 << 112 | bits] {
                prop_assert!(!is_public(Ipv6Addr::from_bits(tunnelled).into()));
            }
        }

        #[test]
        fn no_local_version_6_address_is_public(first in 0xfc00_u128..=0xffff, rest: u128) {
            prop_assert!(!is_public(Ipv6Addr::from_bits(first << 112 | rest >> 16).into()));
        }
    }
}
