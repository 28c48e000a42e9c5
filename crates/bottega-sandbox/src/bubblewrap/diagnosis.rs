//! Naming the reason why a sandbox did not start.

use crate::{Error, Obstacle};

/// The first kernel that counts `RLIMIT_NPROC` for each user namespace, and so for each sandbox.
const OLDEST_KERNEL: (u32, u32) = (5, 14);

pub(super) fn check_kernel() -> Result<(), Error> {
    let release = read("/proc/sys/kernel/osrelease");
    let mut numbers = release.split(['.', '-']).map_while(|number| number.parse().ok());
    match numbers.next().zip(numbers.next()) {
        Some(version) if version < OLDEST_KERNEL => Err(Obstacle::KernelTooOld.error(release)),
        _ => Ok(()),
    }
}

pub(super) fn is_unknown_option(complaint: &str) -> bool {
    complaint.contains("Unknown option")
}

pub(super) fn explain(complaint: &str) -> Error {
    match obstacle(complaint, read) {
        Some(obstacle) => obstacle.error(complaint),
        None => Error::Start(complaint.to_owned()),
    }
}

fn read(path: &str) -> String {
    std::fs::read_to_string(path).unwrap_or_default().trim().to_owned()
}

/// Bubblewrap uses the same words for several causes; the system's settings tell them apart.
fn obstacle(complaint: &str, read: impl Fn(&str) -> String) -> Option<Obstacle> {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| complaint.contains(phrase));
    let is_off = |setting| read(setting) == "0";
    let no_namespace = says(&["new namespace"]);
    let no_rights = says(&["uid map", "gid map", "RTM_NEW", "Failed to make / slave"]);
    Some(if is_unknown_option(complaint) {
        Obstacle::BubblewrapTooOld
    } else if says(&["mount proc"]) {
        Obstacle::MaskedProc
    } else if says(&["source path"]) && says(&["Permission denied"]) {
        Obstacle::UnreachablePath
    } else if !no_namespace && !no_rights {
        return None;
    } else if is_off("/proc/sys/user/max_user_namespaces")
        || is_off("/proc/sys/kernel/unprivileged_userns_clone")
    {
        Obstacle::UserNamespacesOff
    } else if no_namespace && read("/proc/self/status").contains("Seccomp:\t2") {
        Obstacle::SeccompProfile
    } else if read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1" {
        Obstacle::AppArmor
    } else if no_namespace {
        Obstacle::UserNamespacesOff
    } else {
        Obstacle::MountsForbidden
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_known_complaint_gets_its_obstacle() {
        let refused = "bwrap: No permissions to create new namespace, likely because the kernel";
        let exhausted = "bwrap: Creating new namespace failed: nesting depth exceeded (ENOSPC)";
        let loopback = "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted";
        let uid_map = "bwrap: setting up uid map: Permission denied";
        let slave = "bwrap: Failed to make / slave: Permission denied";
        let masked = "bwrap: Can't mount proc on /newroot/proc: Operation not permitted";
        let hidden = "bwrap: Can't find source path /root/data: Permission denied";
        let apparmor = ("apparmor_restrict_unprivileged_userns", "1");
        let nothing = ("none", "");
        for (complaint, (setting, value), expected) in [
            (refused, ("unprivileged_userns_clone", "0"), Some(Obstacle::UserNamespacesOff)),
            (exhausted, ("max_user_namespaces", "0"), Some(Obstacle::UserNamespacesOff)),
            (refused, ("status", "Seccomp:\t2"), Some(Obstacle::SeccompProfile)),
            (loopback, apparmor, Some(Obstacle::AppArmor)),
            (uid_map, apparmor, Some(Obstacle::AppArmor)),
            (slave, nothing, Some(Obstacle::MountsForbidden)),
            (masked, apparmor, Some(Obstacle::MaskedProc)),
            (hidden, nothing, Some(Obstacle::UnreachablePath)),
            ("bwrap: Unknown option --perms", nothing, Some(Obstacle::BubblewrapTooOld)),
            ("bwrap: Out of memory", apparmor, None),
        ] {
            let read = |path: &str| if path.ends_with(setting) { value } else { "" }.to_owned();
            assert_eq!(obstacle(complaint, read), expected, "{complaint}");
        }
    }
}
