"""The atlases whose regions' names, centres and networks come with the package."""

ATLASES = ("cc200", "cc400", "aal", "ho")
# In the order of their numbers in Yeo's image.
YEO = (
    *("visual", "somatomotor", "dorsal attention", "ventral attention", "limbic"),
    *("frontoparietal", "default"),
)
SUBCORTEX, CEREBELLUM = "subcortex", "cerebellum"
