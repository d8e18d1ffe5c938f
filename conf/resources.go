package conf

var resourceSettings = []Setting{}
