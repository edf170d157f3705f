//! Sessions: their queue, turns, transcripts and sandboxes.
