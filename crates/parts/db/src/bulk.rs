//! Inserts many rows with few statements.

use crate::{Engine, Params, Result, Sql, Tx, Value};

/// Each size is a statement to prepare, so there are few.
const ROWS_PER_STATEMENT: [usize; 3] = [64, 8, 1];

impl Tx {
    /// Runs `insert`, which must end in `VALUES ($1, $2, …)`, for each of the rows.
    pub async fn insert_all(&self, insert: Sql, mut rows: impl ExactSizeIterator<Item = Params>) -> Result<()> {
        let (head, tuple) = insert.0.split_once("VALUES").unwrap_or((insert.0, ""));
        let width = tuple.matches('$').count();
        for count in ROWS_PER_STATEMENT {
            if rows.len() < count {
                continue;
            }
            let tuples: Vec<String> = (0..count).map(|row| self.placeholders(row * width, width)).collect();
            let text = format!("{head}VALUES ({})", tuples.join("), ("));
            while rows.len() >= count {
                let mut values: Vec<Value> = Vec::with_capacity(count * width);
                for row in rows.by_ref().take(count) {
                    values.extend(row.0?);
                }
                self.execute_text(&text, values).await?;
            }
        }
        Ok(())
    }

    fn placeholders(&self, before: usize, count: usize) -> String {
        let placeholder = |number| match self.0 {
            // SQLite looks each name up in a list, which is slow with hundreds.
            Engine::Sqlite(_) => "?".to_owned(),
            Engine::Postgres(_) => format!("${number}"),
        };
        (before + 1..=before + count).map(placeholder).collect::<Vec<_>>().join(", ")
    }
}
