"""Word documents, in which Teams saves its transcripts."""

import io
import re
import zipfile
from xml.etree.ElementTree import ParseError

from callgist.errors import InputError
from callgist.io import limits

# Teams' older layout: a cue's times, then the speaker and the words, each on a line.
_CUE = re.compile(r"^([\d:.]+ --> [\d:.]+)\n([^\n<>]+)\n(?=.)", re.MULTILINE)


def is_document(data: bytes) -> bool:
    """Whether a file is a Word document."""
    return data.startswith(b"PK") and b"word/document.xml" in data[-(1 << 16) :]


def document_text(data: bytes) -> str:
    """Return a document's text, as captions or plain text would hold it."""
    import docx2txt

    try:
        limits.check_whole(sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        text = docx2txt.process(io.BytesIO(data))
    except (zipfile.BadZipFile, KeyError, ParseError) as error:
        raise InputError("this Word document is damaged.") from error
    return _CUE.sub(r"\1\n<v \2>", text)
