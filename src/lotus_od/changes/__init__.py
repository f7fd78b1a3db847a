"""How a later file differs, as a whole, from the fitted one."""
