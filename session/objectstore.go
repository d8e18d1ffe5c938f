package session

import "skep/conf"

// mountObjectStores lets locations name the object stores that the settings describe.
func mountObjectStores(conf.Settings) {}
