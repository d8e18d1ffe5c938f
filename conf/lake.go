package conf

var lakeSettings = []Setting{}
