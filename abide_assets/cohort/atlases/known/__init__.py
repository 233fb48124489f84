"""The atlases whose regions' names, centres and networks come with the package."""

ATLASES = ("cc200", "cc400", "aal", "ho")
