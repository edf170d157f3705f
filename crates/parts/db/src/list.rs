//! Filtered lists, paged by key so that the last page costs what the first does.

use std::fmt::Write;

use serde::{Serialize, de::DeserializeOwned};

use crate::{Params, Query, Result, Sql, Value};

pub struct Listing {
    text: String,
    params: Params,
}

pub struct Page<T, K> {
    pub items: Vec<T>,
    /// The key to pass for the next page, if there is one.
    pub next: Option<K>,
}

/// Matches whatever has this text in it, with `LIKE … ESCAPE '\'`.
pub fn pattern_for(text: &str) -> String {
    format!("%{}%", text.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_"))
}

impl Listing {
    /// `select` must end in a `WHERE` clause that more conditions can follow.
    pub fn new(select: Sql, params: Params) -> Self {
        Self { text: select.0.to_owned(), params }
    }

    /// Adds `AND <comparison> <argument>`, as in `.filter("action =", input.action)`, unless the argument is absent.
    #[must_use]
    pub fn filter(self, comparison: &str, argument: Option<impl Serialize>) -> Self {
        match argument {
            Some(argument) => self.require(&format!("{comparison} $"), argument),
            None => self,
        }
    }

    /// Adds `AND <condition>`, in which a bare `$` stands for the argument.
    #[must_use]
    pub fn require(mut self, condition: &str, argument: impl Serialize) -> Self {
        let Ok(values) = &mut self.params.0 else { return self };
        match Value::of(&argument) {
            Ok(value) => {
                values.push(value);
                let _ = write!(self.text, " AND {}", condition.replace('$', &format!("${}", values.len())));
            }
            Err(error) => self.params.0 = Err(error),
        }
        self
    }

    /// Keeps the rows whose `column`, which is in lower case, has this text in it.
    #[must_use]
    pub fn containing(self, column: &str, text: Option<&str>) -> Self {
        let Some(text) = text else { return self };
        // SQLite refuses a long pattern, and no name is this long.
        let text: String = text.trim().to_lowercase().chars().take(1000).collect();
        self.require(&format!(r"{column} LIKE $ ESCAPE '\'"), pattern_for(&text))
    }

    /// Up to `limit` rows whose unique column `key` is above `after`, lowest first.
    pub async fn ascending<T: DeserializeOwned, K: Serialize + DeserializeOwned>(
        self,
        db: &impl Query,
        key: &'static str,
        after: Option<K>,
        limit: u32,
    ) -> Result<Page<T, K>> {
        self.filter(&format!("{key} >"), after).page(db, key, "ASC", limit).await
    }

    /// Up to `limit` rows whose unique column `key` is below `before`, highest first.
    pub async fn newest<T: DeserializeOwned, K: Serialize + DeserializeOwned>(
        self,
        db: &impl Query,
        key: &'static str,
        before: Option<K>,
        limit: u32,
    ) -> Result<Page<T, K>> {
        self.filter(&format!("{key} <"), before).page(db, key, "DESC", limit).await
    }

    async fn page<T: DeserializeOwned, K: DeserializeOwned>(
        self,
        db: &impl Query,
        key: &'static str,
        order: &'static str,
        limit: u32,
    ) -> Result<Page<T, K>> {
        let Self { mut text, params } = self;
        let _ = write!(text, " ORDER BY {key} {order} LIMIT {}", u64::from(limit) + 1);
        let mut rows = db.rows(&text, params).await?;

        let limit = limit as usize;
        let last_key = rows.cell(limit.saturating_sub(1), key).filter(|_| rows.len() > limit).cloned();
        rows.cells.truncate(limit * rows.columns.len());
        Ok(Page { items: rows.decode()?, next: last_key.map(K::deserialize).transpose()? })
    }
}
