//! Programs on which a simpler analysis would state a false fact.
