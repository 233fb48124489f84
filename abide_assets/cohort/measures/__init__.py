"""Tables with a row per subject, such as FreeSurfer's: `[measures.NAME]`."""
