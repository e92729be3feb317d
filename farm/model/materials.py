"""What items are made of, by the game's numbers."""

_NAMES = (
    "Ceramic, Porcelain, Cloth, Linen, Satin, Silk, Velvet, Wool, Gem, Agate, Amber, Amethyst, Aquamarine, "
    "Azurite, Black Garnet, Black Opal, Bloodstone, Carnelian, Citrine, Diamond, Emerald, Fire Opal, "
    "Green Garnet, Green Jade, Hematite, Imperial Topaz, Jet, Lapis Lazuli, Lavender Jade, Malachite, "
    "Moonstone, Onyx, Opal, Peridot, Red Garnet, Red Jade, Rose Quartz, Ruby, Sapphire, Smokey Quartz, "
    "Sunstone, Tiger Eye, Tourmaline, Turquoise, White Jade, White Quartz, White Sapphire, Yellow Garnet, "
    "Yellow Topaz, Zircon, Ivory, Leather, Armoredillo Hide, Gromnie Hide, Reedshark Hide, Metal, Brass, "
    "Bronze, Copper, Gold, Iron, Pyreal, Silver, Steel, Stone, Alabaster, Granite, Marble, Obsidian, "
    "Sandstone, Serpentine, Wood, Ebony, Mahogany, Oak, Pine, Teak"
)
MATERIALS = dict(enumerate(_NAMES.split(", "), 1))
