//! SQLite: a pool of readers, and one writer whose commits are grouped.
//!
//! A transaction leases the writer and opens a savepoint. The first lease of a batch also opens the real transaction,
//! and queues its `COMMIT` behind the leases that already wait, so that they all share one `fsync`.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use rusqlite::{CachedStatement, Connection, types::ValueRef};
use tokio::sync::{OwnedMutexGuard, oneshot};

use crate::{Error, Result, Value, decode::Rows, memo::Memo};

const IDLE_READERS: usize = 8;

pub(crate) fn schema_dialect(script: &str) -> String {
    script.replace(" SERIAL_KEY", " INTEGER PRIMARY KEY")
}

#[derive(Clone)]
pub(crate) struct Pool(Arc<Connections>);

struct Connections {
    file: PathBuf,
    readers: Mutex<Vec<Connection>>,
    writer: Arc<tokio::sync::Mutex<Writer>>,
    memo: Memo,
}

struct Writer {
    // The lease already excludes others; this lock only lets a `&Tx` cross an await.
    connection: Mutex<Connection>,
    /// Those who wait for the open transaction to commit.
    batch: Option<Vec<oneshot::Sender<Result<()>>>>,
}

fn connect(file: &Path, settings: &str) -> Result<Connection> {
    let connection = Connection::open(file)?;
    connection.busy_timeout(Duration::from_secs(10))?;
    connection.set_prepared_statement_cache_capacity(256);
    connection.execute_batch(settings)?;
    Ok(connection)
}

impl Pool {
    pub(crate) fn open(file: &Path) -> Result<Self> {
        // The first transaction makes the WAL index.
        let settings = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
                        PRAGMA temp_store = MEMORY; BEGIN IMMEDIATE; COMMIT";
        let writer = Writer { connection: Mutex::new(connect(file, settings)?), batch: None };
        Ok(Self(Arc::new(Connections {
            file: file.to_owned(),
            readers: Mutex::default(),
            writer: Arc::new(writer.into()),
            memo: Memo::open(file)?,
        })))
    }

    fn with_reader<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let idle = self.0.readers.lock().pop();
        let reader = idle.map_or_else(|| connect(&self.0.file, "PRAGMA query_only = ON"), Ok)?;
        let result = read(&reader);
        let mut readers = self.0.readers.lock();
        if readers.len() < IDLE_READERS {
            readers.push(reader);
        }
        result
    }

    pub(crate) fn prepare(&self, text: &str) -> Result<()> {
        self.with_reader(|reader| Ok(reader.prepare(text).map(drop)?))
    }

    pub(crate) fn read(&self, text: &str, values: &[Value]) -> Result<Rows> {
        self.with_reader(|reader| rows(reader, text, values))
    }

    pub(crate) fn memo(&self) -> &Memo {
        &self.0.memo
    }

    pub(crate) async fn read_on_blocking_thread(&self, text: &str, values: Vec<Value>) -> Result<Rows> {
        let (pool, text) = (self.clone(), text.to_owned());
        tokio::task::spawn_blocking(move || pool.read(&text, &values)).await.map_err(|_| Error::RolledBack)?
    }

    pub(crate) async fn begin(&self) -> Result<Lease> {
        let mut writer = self.0.writer.clone().lock_owned().await;
        if writer.connection.get_mut().is_autocommit() {
            run(writer.connection.get_mut(), "BEGIN IMMEDIATE")?;
            // A batch that is still here was rolled back by SQLite, as on a full disk. Dropping it fails its members.
            if writer.batch.replace(Vec::new()).is_none() {
                tokio::spawn(commit_batch(self.0.writer.clone()));
            }
        }
        run(writer.connection.get_mut(), "SAVEPOINT lease")?;
        Ok(Lease { writer, released: false })
    }
}

async fn commit_batch(writer: Arc<tokio::sync::Mutex<Writer>>) {
    // A new task runs before those that were ready. Letting them write first makes one sync serve more of them.
    tokio::task::yield_now().await;
    let mut writer = writer.lock_owned().await;
    tokio::task::spawn_blocking(move || {
        let outcome = run(writer.connection.get_mut(), "COMMIT").map_err(Arc::new);
        if outcome.is_err() {
            let _ = run(writer.connection.get_mut(), "ROLLBACK");
        }
        for member in writer.batch.take().into_iter().flatten() {
            let _ = member.send(outcome.clone().map_err(Error::Commit));
        }
    });
}

pub(crate) struct Lease {
    writer: OwnedMutexGuard<Writer>,
    released: bool,
}

impl Lease {
    fn with_connection<T>(&self, write: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let connection = self.writer.connection.lock();
        // After SQLite has rolled back by itself, a further statement would commit alone.
        if connection.is_autocommit() { Err(Error::RolledBack) } else { write(&connection) }
    }

    pub(crate) fn rows(&self, text: &str, values: &[Value]) -> Result<Rows> {
        self.with_connection(|connection| rows(connection, text, values))
    }

    pub(crate) fn execute(&self, text: &str, values: &[Value]) -> Result<u64> {
        self.with_connection(|connection| Ok(bind(connection, text, values)?.raw_execute()? as u64))
    }

    pub(crate) fn run_script(&self, script: &str) -> Result<()> {
        self.with_connection(|connection| Ok(connection.execute_batch(script)?))
    }

    pub(crate) async fn commit(mut self) -> Result<()> {
        self.with_connection(|connection| Ok(run(connection, "RELEASE lease")?))?;
        self.released = true;
        let (member, committed) = oneshot::channel();
        self.writer.batch.as_mut().ok_or(Error::RolledBack)?.push(member);
        drop(self);
        committed.await.unwrap_or(Err(Error::RolledBack))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let connection = self.writer.connection.get_mut();
        if !self.released && connection.execute_batch("ROLLBACK TO lease; RELEASE lease").is_err() {
            let _ = run(connection, "ROLLBACK");
        }
    }
}

fn run(connection: &Connection, text: &str) -> rusqlite::Result<()> {
    connection.prepare_cached(text)?.raw_execute().map(drop)
}

fn bind<'a>(connection: &'a Connection, text: &str, values: &[Value]) -> Result<CachedStatement<'a>> {
    let mut statement = connection.prepare_cached(text)?;
    if statement.parameter_count() != values.len() {
        return Err(rusqlite::Error::InvalidParameterCount(values.len(), statement.parameter_count()).into());
    }
    for slot in 1..=values.len() {
        // SQLite numbers `$N` by first appearance, so the name says which argument a slot takes. A `?` has none.
        let number = statement.parameter_name(slot).map_or(Some(slot), |name| name[1..].parse().ok());
        let value = number.and_then(|number| values.get(number.wrapping_sub(1)));
        let value = match value.ok_or_else(|| Error::Conversion(format!("a parameter has no argument in: {text}")))? {
            Value::Null => ValueRef::Null,
            Value::Bool(flag) => ValueRef::Integer((*flag).into()),
            Value::Integer(number) => ValueRef::Integer(*number),
            Value::Text(text) => ValueRef::Text(text.as_bytes()),
            Value::Bytes(bytes) => ValueRef::Blob(bytes),
        };
        statement.raw_bind_parameter(slot, value)?;
    }
    Ok(statement)
}

fn rows(connection: &Connection, text: &str, values: &[Value]) -> Result<Rows> {
    let mut statement = bind(connection, text, values)?;
    let columns: Vec<String> = statement.column_names().map(str::to_owned).collect();
    let mut cells = Vec::with_capacity(columns.len());
    let mut found = statement.raw_query();
    while let Some(row) = found.next()? {
        for column in 0..columns.len() {
            cells.push(match row.get_ref(column)? {
                ValueRef::Null => Value::Null,
                ValueRef::Integer(number) => Value::Integer(number),
                ValueRef::Real(number) => Value::of(&number)?,
                ValueRef::Text(text) => Value::Text(str::from_utf8(text).map_err(rusqlite::Error::from)?.to_owned()),
                ValueRef::Blob(bytes) => Value::Bytes(bytes.to_vec()),
            });
        }
    }
    Ok(Rows { columns, cells })
}
