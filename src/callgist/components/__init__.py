"""The steps that annotate a batch. Each reads some layers and adds others."""
