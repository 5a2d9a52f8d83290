//! TCP connections to brokers.

use std::{io, net::SocketAddr, time::Duration};

use futures_util::future::select_ok;
use tokio::{
    net::{TcpSocket, TcpStream, lookup_host},
    time::sleep,
};
use wasmill_core::config::{AddressFamily, SocketOptions};

/// How long one of a name's addresses has before the next is tried as well.
const HEAD_START: Duration = Duration::from_millis(250);

pub async fn connect(address: &str, options: SocketOptions) -> io::Result<TcpStream> {
    let wanted = |address: &SocketAddr| match options.family {
        AddressFamily::Any => true,
        AddressFamily::V4 => address.is_ipv4(),
        AddressFamily::V6 => address.is_ipv6(),
    };
    let mut addresses: Vec<_> = lookup_host(address).await?.filter(wanted).collect();
    if addresses.is_empty() {
        return Err(io::Error::other("it has no address of the broker.address.family"));
    }
    // Brokers seldom listen on IPv6 alone, though `localhost` lists it first.
    addresses.sort_by_key(SocketAddr::is_ipv6);
    let attempts = addresses.into_iter().zip(0..).map(|(address, turn)| {
        Box::pin(async move {
            if turn > 0 {
                sleep(HEAD_START * turn).await;
            }
            open(address, options).await
        })
    });
    Ok(select_ok(attempts).await?.0)
}

async fn open(address: SocketAddr, options: SocketOptions) -> io::Result<TcpStream> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_nodelay(true)?;
    socket.set_keepalive(true)?;
    if let Some(bytes) = options.send_buffer_bytes {
        socket.set_send_buffer_size(bytes)?;
    }
    if let Some(bytes) = options.receive_buffer_bytes {
        socket.set_recv_buffer_size(bytes)?;
    }
    socket.connect(address).await
}
