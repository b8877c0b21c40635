"""Other tools' workflows, translated to ours. Nothing here runs anything."""
