package timeline

type (
	Document = document
	History  = history
)
