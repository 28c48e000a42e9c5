//! The seccomp filter: it closes off the parts of the kernel that ordinary programs do without.
//!
//! The program is assembled here because one filter must give several errors and refuse the x32
//! numbering, and the pure Rust compiler of filters does neither.

use std::io;

use nix::libc::{self, c_int, c_long, sock_filter};

#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: Option<u32> = Some(0xC000_003E);
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: Option<u32> = Some(0xC000_00B7);
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
const ARCHITECTURE: Option<u32> = None;

const X32_BIT: u32 = 0x4000_0000;
// Offsets in `seccomp_data`. That of the argument is its low half.
const NUMBER: u32 = 0;
const CALLING_CONVENTION: u32 = 4;
const FIRST_ARGUMENT: u32 = 16;

const FORBIDDEN: &[c_long] = &[
    // Namespaces and mounts.
    libc::SYS_unshare,
    libc::SYS_setns,
    libc::SYS_mount,
    libc::SYS_umount2,
    libc::SYS_pivot_root,
    libc::SYS_chroot,
    libc::SYS_open_tree,
    libc::SYS_move_mount,
    libc::SYS_fsopen,
    libc::SYS_fsmount,
    libc::SYS_fspick,
    libc::SYS_mount_setattr,
    libc::SYS_open_by_handle_at,
    // Reaching into other processes.
    libc::SYS_ptrace,
    libc::SYS_process_vm_readv,
    libc::SYS_process_vm_writev,
    libc::SYS_pidfd_getfd,
    // Large kernel interfaces, and ones that no namespace divides.
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_keyctl,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_syslog,
    libc::SYS_quotactl,
    libc::SYS_fanotify_init,
    libc::SYS_kexec_load,
    libc::SYS_init_module,
    libc::SYS_finit_module,
    libc::SYS_delete_module,
];

/// Calls that programs do without when the kernel seems to lack them.
const ABSENT: &[c_long] = &[
    // Its flags are behind a pointer, where no filter can look.
    libc::SYS_clone3,
    libc::SYS_io_uring_setup,
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    // System V objects hold memory that belongs to no process and outlives them all.
    libc::SYS_shmget,
    libc::SYS_msgget,
    libc::SYS_semget,
];

/// Calls that could slow down or starve the supervisor, when aimed at it.
const NOT_ON_THE_SUPERVISOR: &[c_long] =
    &[libc::SYS_prlimit64, libc::SYS_sched_setscheduler, libc::SYS_sched_setattr];

/// Others, such as `AF_VSOCK`, lead out of the network namespace.
const SOCKET_FAMILIES: [c_int; 4] =
    [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];

pub(super) fn install() -> io::Result<()> {
    let architecture = ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?;
    let mut instructions = assemble(architecture);
    let length = instructions.len().try_into().map_err(io::Error::other)?;
    let program = libc::sock_fprog { len: length, filter: instructions.as_mut_ptr() };
    let mode = libc::c_ulong::from(libc::SECCOMP_MODE_FILTER);
    nix::sys::prctl::set_no_new_privs()?;
    // SAFETY: `program` describes `instructions`, which outlives the call; the kernel copies it.
    #[allow(unsafe_code)]
    let result = unsafe { libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const program) };
    Ok(nix::errno::Errno::result(result).map(drop)?)
}

fn assemble(architecture: u32) -> Vec<sock_filter> {
    let allow = || instruction(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0);
    let mut program = vec![
        load(CALLING_CONVENTION),
        instruction(libc::BPF_JMP | libc::BPF_JEQ, architecture, 1, 0),
        fail(libc::ENOSYS),
        load(NUMBER),
    ];
    program.extend(when(libc::BPF_JGE, X32_BIT, &[fail(libc::ENOSYS)]));
    let mut on_call = |number: c_long, then: &[sock_filter]| {
        program.extend(when(libc::BPF_JEQ, number.try_into().unwrap_or(u32::MAX), then));
    };
    let refuse_argument = |test, value| {
        [vec![load(FIRST_ARGUMENT)], when(test, value, &[fail(libc::EPERM)]), vec![allow()]]
            .concat()
    };

    on_call(libc::SYS_clone, &refuse_argument(libc::BPF_JSET, libc::CLONE_NEWUSER.cast_unsigned()));
    let mut families = vec![load(FIRST_ARGUMENT)];
    for family in SOCKET_FAMILIES {
        families.extend(when(libc::BPF_JEQ, family.cast_unsigned(), &[allow()]));
    }
    families.push(fail(libc::EAFNOSUPPORT));
    on_call(libc::SYS_socket, &families);
    on_call(libc::SYS_socketpair, &families);
    // It could fill a disk between two looks of the watchdog. The C library falls back to writing.
    on_call(libc::SYS_fallocate, &[fail(libc::EOPNOTSUPP)]);
    for &number in NOT_ON_THE_SUPERVISOR {
        on_call(number, &refuse_argument(libc::BPF_JEQ, 1));
    }
    for (numbers, error) in [(FORBIDDEN, libc::EPERM), (ABSENT, libc::ENOSYS)] {
        for &number in numbers {
            on_call(number, &[fail(error)]);
        }
    }
    program.push(allow());
    program
}

/// Runs `then`, which must end in a verdict, if the loaded word passes the test.
fn when(test: u32, value: u32, then: &[sock_filter]) -> Vec<sock_filter> {
    let skip = then.len().try_into().unwrap_or(u8::MAX);
    [&[instruction(libc::BPF_JMP | test, value, 0, skip)], then].concat()
}

fn load(offset: u32) -> sock_filter {
    instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset, 0, 0)
}

fn fail(error: c_int) -> sock_filter {
    instruction(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | error.cast_unsigned(), 0, 0)
}

fn instruction(code: u32, value: u32, if_true: u8, if_false: u8) -> sock_filter {
    sock_filter { code: code.try_into().unwrap_or(u16::MAX), jt: if_true, jf: if_false, k: value }
}
