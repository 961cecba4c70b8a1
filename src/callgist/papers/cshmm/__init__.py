"""Class Speaker HMMs (Higashinaka et al., 2010): which utterances are particular to a call's domain."""
