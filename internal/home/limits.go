package home

// maxValue keeps a file pasted by mistake out of the settings.
const maxValue = 8 << 10
