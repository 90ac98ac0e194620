package trend

// WrongUnit is what to say of a watermark that is InJanuary1970.
const WrongUnit = "events fall in January 1970, as epoch seconds do when they are read as milliseconds; " +
	"for seconds, use TO_TIMESTAMP_LTZ(x, 0)"

// InJanuary1970 reports whether a watermark is where the seconds of the years from
// about 1985 to 2054 land when they are taken for milliseconds.
func InJanuary1970(watermark int64) bool {
	const day = 24 * 60 * 60 * 1000
	return 5*day <= watermark && watermark < 31*day
}
