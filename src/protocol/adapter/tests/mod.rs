mod examples;
mod naive;
mod party;
