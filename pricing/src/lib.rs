//! Price bargaining and least-cost load splitting, with a certified optimum.
