//! One SQL text on SQLite and PostgreSQL, with migrations.
//!
//! Arguments are any `Serialize` scalar, and rows are any `Deserialize` type: a struct by column name, a tuple by
//! position, or the first column alone. `ARCHITECTURE.md` lists the SQL that the two engines read differently.

mod bulk;
mod decode;
mod error;
mod list;
mod memo;
mod migrate;
mod postgres;
mod sqlite;
mod value;

use std::path::Path;

pub use error::{Error, Result};
#[doc(hidden)]
pub use inventory;
pub use list::{Listing, Page, pattern_for};
pub use migrate::Migration;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
pub use value::{Blob, Json, Params, Value};

use crate::decode::Rows;

/// A statement written with [`sql!`].
#[derive(Clone, Copy, Debug)]
pub struct Sql(#[doc(hidden)] pub &'static str);

inventory::collect!(Sql);

/// Declares a statement with `$1`-style parameters, and registers it for [`Db::check_statements`].
#[macro_export]
macro_rules! sql {
    ($text:expr) => {{
        $crate::inventory::submit!($crate::Sql($text));
        $crate::Sql($text)
    }};
}

/// The arguments of a statement, in `$N` order.
#[macro_export]
macro_rules! params {
    ($($argument:expr),* $(,)?) => {
        $crate::Params::new([$($crate::Value::of(&$argument)),*])
    };
}

/// Runs statements: on a [`Db`] they only read, and on a [`Tx`] they may write.
pub trait Query: Sync {
    #[doc(hidden)]
    fn rows(&self, text: &str, params: Params) -> impl Future<Output = Result<Rows>> + Send;

    fn all<T: DeserializeOwned>(&self, sql: Sql, params: Params) -> impl Future<Output = Result<Vec<T>>> + Send {
        async move { self.rows(sql.0, params).await?.decode() }
    }

    fn optional<T: DeserializeOwned>(
        &self,
        sql: Sql,
        params: Params,
    ) -> impl Future<Output = Result<Option<T>>> + Send {
        async move { Ok(self.rows(sql.0, params).await?.decode()?.into_iter().next()) }
    }

    fn one<T: DeserializeOwned>(&self, sql: Sql, params: Params) -> impl Future<Output = Result<T>> + Send {
        async move { self.optional(sql, params).await?.ok_or(Error::NoRow(sql.0)) }
    }
}

#[derive(Clone)]
enum Engine<S, P> {
    Sqlite(S),
    Postgres(P),
}

#[derive(Clone)]
pub struct Db(Engine<sqlite::Pool, postgres::Pool>);

impl Db {
    pub fn open_sqlite(file: &Path) -> Result<Self> {
        Ok(Self(Engine::Sqlite(sqlite::Pool::open(file)?)))
    }

    pub fn open_postgres(url: &str) -> Result<Self> {
        Ok(Self(Engine::Postgres(postgres::Pool::open(url)?)))
    }

    /// Starts a transaction. Await nothing but that transaction until it ends: SQLite has one writer.
    pub async fn begin(&self) -> Result<Tx> {
        let engine = match &self.0 {
            Engine::Sqlite(pool) => Engine::Sqlite(pool.begin().await?),
            Engine::Postgres(pool) => Engine::Postgres(pool.begin().await?),
        };
        Ok(Tx(engine, Mutex::default()))
    }

    /// Reads on the calling thread. Only for a few rows found by an index: a scan would stall other requests.
    pub fn by_key(&self) -> ByKey<'_> {
        ByKey(self)
    }

    /// As `by_key`, for the reads that most requests repeat. SQLite answers from memory while nothing has been
    /// committed since, so the result is never stale. The statement must depend on nothing but its arguments.
    pub async fn recall<T: DeserializeOwned + Clone + Send + 'static>(
        &self,
        sql: Sql,
        params: Params,
    ) -> Result<Vec<T>> {
        match &self.0 {
            Engine::Sqlite(pool) => pool.memo().recall(sql.0, params.0?, |values| pool.read(sql.0, values)),
            Engine::Postgres(_) => Box::pin(self.all(sql, params)).await,
        }
    }

    /// Returns once each transaction that has written to `table` so far has ended, and holds up none. After it, no row
    /// can appear below a serial key that was read before it. SQLite has one writer, so there it is already so.
    pub async fn outlast_writers_of(&self, table: &str) -> Result<()> {
        match &self.0 {
            Engine::Sqlite(_) => Ok(()),
            Engine::Postgres(pool) => Box::pin(pool.outlast_writers_of(table)).await,
        }
    }

    /// Prepares every statement declared with [`sql!`], and returns them.
    pub async fn check_statements(&self) -> Result<Vec<&'static str>> {
        let statements: Vec<_> = inventory::iter::<Sql>().map(|statement| statement.0).collect();
        for text in statements.iter().copied() {
            match &self.0 {
                Engine::Sqlite(pool) => pool.prepare(text),
                Engine::Postgres(pool) => pool.prepare(text).await,
            }
            .map_err(|error| Error::Statement(text, Box::new(error)))?;
        }
        Ok(statements)
    }
}

impl Query for Db {
    async fn rows(&self, text: &str, params: Params) -> Result<Rows> {
        match &self.0 {
            Engine::Sqlite(pool) => pool.read_on_blocking_thread(text, params.0?).await,
            Engine::Postgres(pool) => Box::pin(pool.read(text, params.0?)).await,
        }
    }
}

pub struct ByKey<'a>(&'a Db);

impl Query for ByKey<'_> {
    async fn rows(&self, text: &str, params: Params) -> Result<Rows> {
        match &self.0.0 {
            Engine::Sqlite(pool) => pool.read(text, &params.0?),
            Engine::Postgres(_) => self.0.rows(text, params).await,
        }
    }
}

/// A transaction. Dropping it undoes it.
pub struct Tx(Engine<sqlite::Lease, postgres::Transaction>, Mutex<Vec<AfterCommit>>);

type AfterCommit = Box<dyn FnOnce() + Send>;

impl Tx {
    /// Returns the number of rows changed.
    pub async fn execute(&self, sql: Sql, params: Params) -> Result<u64> {
        self.execute_text(sql.0, params.0?).await
    }

    async fn execute_text(&self, text: &str, values: Vec<Value>) -> Result<u64> {
        match &self.0 {
            Engine::Sqlite(lease) => lease.execute(text, &values),
            Engine::Postgres(tx) => Box::pin(tx.execute(text, values)).await,
        }
    }

    /// Makes other transactions that lock the same key wait for this one. For rules that span several rows.
    pub async fn lock(&self, key: &str) -> Result<()> {
        match &self.0 {
            Engine::Sqlite(_) => Ok(()),
            Engine::Postgres(tx) => tx.lock(key).await,
        }
    }

    /// Runs `action` once the change is durable, and never if it is undone. For waking those who wait on it.
    pub fn on_commit(&self, action: impl FnOnce() + Send + 'static) {
        self.1.lock().push(Box::new(action));
    }

    /// Returns once the change is durable.
    pub async fn commit(self) -> Result<()> {
        match self.0 {
            Engine::Sqlite(lease) => lease.commit().await?,
            Engine::Postgres(tx) => tx.commit().await?,
        }
        self.1.into_inner().into_iter().for_each(|action| action());
        Ok(())
    }

    async fn run_schema_script(&self, script: &str) -> Result<()> {
        match &self.0 {
            Engine::Sqlite(lease) => lease.run_script(&sqlite::schema_dialect(script)),
            Engine::Postgres(tx) => tx.run_script(&postgres::schema_dialect(script)).await,
        }
    }
}

impl Query for Tx {
    async fn rows(&self, text: &str, params: Params) -> Result<Rows> {
        match &self.0 {
            Engine::Sqlite(lease) => lease.rows(text, &params.0?),
            Engine::Postgres(tx) => Box::pin(tx.rows(text, params.0?)).await,
        }
    }
}
