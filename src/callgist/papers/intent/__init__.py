"""Intent-focused summaries (Ikbal et al.): a CRF with mined context phrases and N-best voting."""
