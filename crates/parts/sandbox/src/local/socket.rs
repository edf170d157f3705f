//! Unix sockets between the server, the zygote and guests. A local connection is opened by sending one end of it.

use std::{
    io::{self, IoSlice, IoSliceMut, Read, Write},
    mem::MaybeUninit,
    os::{
        fd::{AsFd, OwnedFd},
        unix::net::UnixStream as BlockingStream,
    },
};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};
use serde::{Serialize, de::DeserializeOwned};
use tokio::{
    io::{AsyncWriteExt, Interest},
    net::UnixStream,
};

use crate::protocol::{frame, room_for};

const ROOM: usize = rustix::cmsg_space!(ScmRights(1));

pub(super) fn send_descriptor(socket: impl AsFd, descriptor: impl AsFd) -> io::Result<()> {
    let (mut room, descriptors) = ([MaybeUninit::uninit(); ROOM], [descriptor.as_fd()]);
    let mut control = SendAncillaryBuffer::new(&mut room);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    Ok(rustix::net::sendmsg(socket, &[IoSlice::new(&[0])], &mut control, SendFlags::NOSIGNAL).map(drop)?)
}

/// Fails once the other end has closed.
pub(super) fn receive_descriptor(socket: impl AsFd) -> io::Result<OwnedFd> {
    let mut room = [MaybeUninit::uninit(); ROOM];
    let mut control = RecvAncillaryBuffer::new(&mut room);
    rustix::net::recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC)?;
    let descriptor = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    descriptor.ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
}

pub(super) async fn next_descriptor(socket: &UnixStream) -> io::Result<OwnedFd> {
    socket.async_io(Interest::READABLE, || receive_descriptor(socket)).await
}

pub(super) fn into_async(socket: impl Into<BlockingStream>) -> io::Result<UnixStream> {
    let socket = socket.into();
    socket.set_nonblocking(true)?;
    UnixStream::from_std(socket)
}

/// Opens a new connection to whoever holds the other end of `door`, and sends its first bytes.
pub(super) async fn connect_through(door: &UnixStream, opening: &[u8]) -> io::Result<UnixStream> {
    let (ours, theirs) = BlockingStream::pair()?;
    let mut ours = into_async(ours)?;
    // What fits goes ahead, so that the other side wakes once and finds it there.
    let sent = rustix::io::write(&ours, opening)?;
    door.async_io(Interest::WRITABLE, || send_descriptor(door, &theirs)).await?;
    drop(theirs);
    ours.write_all(&opening[sent..]).await.map(|()| ours)
}

pub(super) fn send_blocking(mut socket: &BlockingStream, message: &impl Serialize) -> io::Result<()> {
    socket.write_all(&frame(message)?)
}

pub(super) fn receive_blocking<T: DeserializeOwned>(mut socket: &BlockingStream) -> io::Result<T> {
    let mut length = [0; 4];
    socket.read_exact(&mut length)?;
    let mut message = room_for(u32::from_be_bytes(length))?;
    socket.read_exact(&mut message)?;
    postcard::from_bytes(&message).map_err(io::Error::other)
}

/// Tells the server how a step went.
pub(super) fn report<T>(socket: &BlockingStream, outcome: io::Result<T>) -> io::Result<T> {
    send_blocking(socket, &outcome.as_ref().map(drop).map_err(ToString::to_string))?;
    outcome
}

pub(super) async fn outcome(socket: &mut UnixStream) -> io::Result<()> {
    crate::protocol::receive::<Result<(), String>>(socket).await?.map_err(io::Error::other)
}
