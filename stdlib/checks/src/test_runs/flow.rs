//! What becomes of a command's output and exit code.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Flow {
    /// If the hint exits 0, this ran and exited 0.
    pub decides: bool,
    /// If the hint exits 0, this ran.
    pub is_reached: bool,
    /// Its output is neither piped nor redirected.
    pub is_seen: bool,
    /// It is piped into a program that hides its exit code.
    pub is_masked: bool,
    /// Its exit code is thrown away, as by `|| true`.
    pub is_dropped: bool,
    /// The hint looks at how it ended, as `!` and `if` do, so failing may be what is wanted.
    pub may_fail: bool,
}

impl Flow {
    pub(super) const OF_HINT: Self = Self {
        decides: true,
        is_reached: true,
        is_seen: true,
        is_masked: false,
        is_dropped: false,
        may_fail: false,
    };

    /// What can be assumed of output that came from one of two commands.
    pub(super) fn in_common(self, other: Self) -> Self {
        Self {
            decides: self.decides && other.decides,
            is_reached: self.is_reached && other.is_reached,
            is_seen: self.is_seen && other.is_seen,
            is_masked: self.is_masked || other.is_masked,
            is_dropped: self.is_dropped && other.is_dropped,
            may_fail: self.may_fail || other.may_fail,
        }
    }

    /// For a command that may not run at all, such as one in a branch.
    pub(super) fn in_branch(self) -> Self {
        Self {
            decides: false,
            is_reached: false,
            ..self
        }
    }

    /// Whether no other command of the hint makes up for its failure.
    pub(super) fn is_last_word(self) -> bool {
        self.decides || self.is_dropped
    }
}
