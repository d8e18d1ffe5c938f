package conf

var accessSettings = []Setting{}
