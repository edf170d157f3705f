//! Finding sessions by words. Rust lowers the case on both sides, since neither database does so beyond ASCII.

use beeuni_api::{Problem, keep_start};
use beeuni_core::Result;
use beeuni_db::{Listing, Sql, params, pattern_for, sql};

use crate::row::Locked;

const TITLE_SEQ: i64 = 0;
const MAX_TEXT_CHARS: usize = 2000;
const MAX_QUERY_CHARS: usize = 200;

impl Locked<'_> {
    pub async fn retitle(&mut self, title: String) -> Result<()> {
        self.make_findable(TITLE_SEQ, &title).await?;
        self.row.title = Some(title);
        Ok(())
    }

    pub async fn make_findable(&self, seq: i64, text: &str) -> Result<()> {
        const PUT: Sql = sql!(
            "INSERT INTO session_texts (session_id, seq, text) VALUES ($1, $2, $3)
             ON CONFLICT (session_id, seq) DO UPDATE SET text = $3"
        );
        let mut text = folded(text);
        keep_start(&mut text, MAX_TEXT_CHARS);
        self.tx.execute(PUT, params![self.row.session_id, seq, text]).await?;
        Ok(())
    }
}

/// Keeps the sessions that have every word of `query`.
pub(crate) fn narrow(listing: Listing, query: &str) -> Result<Listing, Problem> {
    const HAS_WORD: &str = r"EXISTS (SELECT 1 FROM session_texts AS t
                                     WHERE t.session_id = sessions.session_id AND t.text LIKE $ ESCAPE '\')";
    if query.chars().count() > MAX_QUERY_CHARS {
        return Err(Problem::invalid_input(format!("A search takes {MAX_QUERY_CHARS} characters. Use fewer words.")));
    }
    Ok(folded(query).split_whitespace().fold(listing, |listing, word| listing.require(HAS_WORD, pattern_for(word))))
}

fn folded(text: &str) -> String {
    text.to_lowercase().replace('\0', " ")
}
