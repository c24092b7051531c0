//! Plans back to SQL.
