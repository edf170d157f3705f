//! Parses and checks beeuni.yaml and skills.
