package decode

// EachMember calls visit with the name and the text of each member of a JSON object, as the json
// format would read it. It fails, perhaps after some calls, if the text is no such object.
func EachMember(object []byte, visit func(name string, text []byte)) error {
	var s scanner
	start := s.begin(object)
	if at(object, start) != '{' {
		return s.end(s.expected(start, "an object"))
	}
	return s.end(s.members(start, func(name []byte, i int) int {
		end := s.skip(i)
		if end != broken {
			visit(string(appendUnescaped(nil, name)), object[i:end])
		}
		return end
	}))
}

// EachElement is EachMember for an array.
func EachElement(array []byte, visit func(text []byte)) error {
	var s scanner
	start := s.begin(array)
	if at(array, start) != '[' {
		return s.end(s.expected(start, "an array"))
	}
	return s.end(s.elements(start, func(i int) int {
		end := s.skip(i)
		if end != broken {
			visit(array[i:end])
		}
		return end
	}))
}

// Unquote returns the content of a JSON string that EachMember or EachElement has given.
func Unquote(text []byte) string { return string(appendUnescaped(nil, text[1:len(text)-1])) }
