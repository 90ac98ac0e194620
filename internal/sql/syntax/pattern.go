package syntax

// matchRecognize parses the MATCH_RECOGNIZE that follows a table.
func (p *parser) matchRecognize(input *From) *From {
	p.fail("MATCH_RECOGNIZE is not supported; a SESSION window can group related events")
	return input
}
