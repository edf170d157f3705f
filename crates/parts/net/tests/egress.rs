//! The guard against a server on loopback, which it must treat as private.

#![allow(clippy::unwrap_used)]

use beeuni_net::{Egress, Error, Reach};
use bytes::Bytes;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};

/// Answers each request with its own head.
async fn echo_server() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        loop {
            let (mut connection, _) = listener.accept().await.unwrap();
            let head = read_head(&mut connection).await;
            let reply = format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{head}", head.len());
            connection.write_all(reply.as_bytes()).await.unwrap();
        }
    });
    port
}

async fn read_head(stream: &mut (impl AsyncReadExt + Unpin)) -> String {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        head.push(stream.read_u8().await.unwrap().into());
    }
    head
}

fn allowing(rule: &str) -> Egress {
    Egress::guarded(vec![rule.parse().unwrap()], "--allow")
}

async fn get(egress: &Egress, url: String) -> Result<u16, Error> {
    Ok(egress.send(http::Request::get(url).body(Bytes::new()).unwrap()).await?.status().as_u16())
}

async fn ask_proxy(egress: &Egress, reach: Reach, head: String) -> (String, tokio::io::DuplexStream) {
    let (mut client, server) = tokio::io::duplex(4096);
    let egress = egress.clone();
    tokio::spawn(async move { egress.serve_proxy(server, &reach).await });
    client.write_all(head.as_bytes()).await.unwrap();
    (read_head(&mut client).await, client)
}

#[tokio::test]
async fn loopback_is_reached_only_where_the_operator_allows_it() {
    let port = echo_server().await;
    let closed = Egress::guarded(vec![], "--allow");
    for host in ["127.0.0.1", "localhost", "LOCALHOST.", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"] {
        let refusal = get(&closed, format!("http://{host}:{port}/")).await.unwrap_err();
        assert!(matches!(&refusal, Error::Refused(why) if why.contains("`--allow ")), "{host}: {refusal}");
    }

    let url = || format!("http://127.0.0.1:{port}/");
    assert!(matches!(get(&allowing("127.0.0.1:1"), url()).await, Err(Error::Refused(_))));
    assert_eq!(get(&allowing(&format!("127.0.0.0/8:{port}")), url()).await.unwrap(), 200);
    assert_eq!(get(&Egress::unguarded(), url()).await.unwrap(), 200);
}

#[tokio::test]
async fn the_proxy_applies_both_the_reach_and_the_guard() {
    let port = echo_server().await;
    let (open, closed) = (allowing("127.0.0.1"), Egress::guarded(vec![], "--allow"));
    let only = |rule: &str| Reach::Hosts(vec![rule.parse().unwrap()]);
    let plain = format!("GET http://127.0.0.1:{port}/a HTTP/1.1\r\nhost: other\r\nproxy-authorization: x\r\n\r\n");
    let connect = format!("CONNECT 127.0.0.1:{port} HTTP/1.1\r\n\r\n");

    for (egress, reach) in [(&open, Reach::Nothing), (&open, only("example.com")), (&closed, only("127.0.0.1"))] {
        for head in [&plain, &connect] {
            assert!(ask_proxy(egress, reach.clone(), head.clone()).await.0.starts_with("HTTP/1.1 403 "));
        }
    }

    let (_, mut body) = ask_proxy(&open, only("127.0.0.1"), plain).await;
    assert_eq!(read_head(&mut body).await, format!("GET /a HTTP/1.1\r\nhost: 127.0.0.1:{port}\r\n\r\n"));
    let (_, mut tunnel) = ask_proxy(&open, Reach::Public, connect).await;
    tunnel.write_all(b"hello\r\n\r\n").await.unwrap();
    assert!(read_head(&mut tunnel).await.starts_with("HTTP/1.1 200 OK"));
    assert_eq!(read_head(&mut tunnel).await, "hello\r\n\r\n");
}
