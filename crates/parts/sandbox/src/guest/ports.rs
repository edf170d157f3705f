//! The ports that the sandbox's programs listen on.

use std::{
    collections::{BTreeMap, HashMap},
    fs, io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
};

use tokio::net::TcpStream;

use super::{processes, reply};
use crate::{Connection, Error, Listener, protocol::send};

/// A program that listens on `localhost` may have taken either.
const LOOPBACK: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];
/// The kernel's number for the state.
const LISTENING: &str = "0A";

pub(super) async fn connect(port: u16, mut connection: Connection) -> io::Result<()> {
    let Ok(mut program) = TcpStream::connect(&LOOPBACK.map(|address| SocketAddr::new(address, port))[..]).await else {
        return reply::<()>(connection, Err(Error::NotFound(format!("Nothing listens on port {port}.")))).await;
    };
    program.set_nodelay(true)?;
    send(&mut connection, &Ok::<_, Error>(())).await?;
    tokio::io::copy_bidirectional_with_sizes(&mut program, &mut connection, 64 << 10, 64 << 10).await.map(drop)
}

/// Those that `connect` reaches.
pub(super) fn list() -> Result<Vec<Listener>, Error> {
    // A kernel without IPv6 has no second table.
    let tables = ["tcp", "tcp6"].map(|table| fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default());
    let sockets: BTreeMap<_, _> = tables.iter().flat_map(|table| table.lines()).filter_map(listening).collect();
    let programs = if sockets.is_empty() { HashMap::new() } else { programs_by_socket()? };
    Ok(sockets.into_iter().map(|(port, inode)| Listener { port, program: programs.get(inode).cloned() }).collect())
}

/// The port and the inode in a row of `/proc/net/tcp`.
fn listening(row: &str) -> Option<(u16, &str)> {
    let [_, local, _, LISTENING, _, _, _, _, _, inode, ..] = row.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    let (digits, port) = local.split_once(':')?;
    let word = |start| u32::from_str_radix(digits.get(start..start + 8)?, 16).ok().map(u32::to_ne_bytes);
    let bytes = (0..digits.len()).step_by(8).map(word).collect::<Option<Vec<_>>>()?.concat();
    let address = match <[u8; 16]>::try_from(&bytes[..]) {
        Ok(long) => Ipv6Addr::from(long).to_canonical(),
        Err(_) => <[u8; 4]>::try_from(bytes).ok()?.into(),
    };
    (address.is_unspecified() || LOOPBACK.contains(&address)).then_some((u16::from_str_radix(port, 16).ok()?, inode))
}

fn programs_by_socket() -> io::Result<HashMap<String, String>> {
    let mut programs = HashMap::new();
    for process in processes::others()?.into_iter().map(|pid| format!("/proc/{}", pid.as_raw_pid())) {
        // Not `comm`, which is the name of its first thread.
        let Ok(command) = fs::read(format!("{process}/cmdline")) else { continue };
        let path = command.split(|byte| matches!(byte, 0 | b' ')).next().unwrap_or_default();
        let name = String::from_utf8_lossy(path.rsplit(|byte| *byte == b'/').next().unwrap_or_default());
        for descriptor in fs::read_dir(format!("{process}/fd")).into_iter().flatten().flatten() {
            let target = fs::read_link(descriptor.path()).unwrap_or_default();
            let inode = target.to_str().and_then(|target| target.strip_prefix("socket:[")?.strip_suffix(']'));
            programs.extend(inode.map(|inode| (inode.to_owned(), format!("{name:.40}"))));
        }
    }
    Ok(programs)
}
