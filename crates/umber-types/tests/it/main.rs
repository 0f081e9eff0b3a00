mod eval;
mod layout;
