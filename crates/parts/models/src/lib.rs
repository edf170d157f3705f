//! One conversation type, and a codec for each model wire format.
