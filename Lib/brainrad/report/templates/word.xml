<?xml version="1.0" encoding="UTF-8"?>
{% macro paragraph(text, bold=false, align="left", keep=true, after=40) %}
<w:p><w:pPr>{% if keep %}<w:keepNext/>{% endif %}<w:spacing w:before="40" w:after="{{ after }}"/><w:jc w:val="{{ align }}"/></w:pPr>
<w:r><w:rPr><w:rFonts w:ascii="Arial" w:hAnsi="Arial"/>{% if bold %}<w:b/>{% endif %}<w:sz w:val="17"/></w:rPr><w:t xml:space="preserve">{{ text }}</w:t></w:r></w:p>
{% endmacro %}
{% macro heading(text, align, span=1) %}
<w:tc><w:tcPr><w:gridSpan w:val="{{ span }}"/>{% if text or align != "center" %}<w:tcBorders><w:bottom w:val="single" w:sz="4"/></w:tcBorders>{% endif %}<w:vAlign w:val="bottom"/></w:tcPr>
{{ paragraph(text, true, align) }}</w:tc>
{% endmacro %}
<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>
{% for label, table in tables.items() %}
{% set flush_left, groups = table | text_columns, table | groups %}
{{ paragraph(label ~ " " ~ table.title, true) }}
<w:tbl>
<w:tblPr><w:tblW w:w="5000" w:type="pct"/><w:tblBorders><w:top w:val="single" w:sz="8"/><w:bottom w:val="single" w:sz="8"/></w:tblBorders>
<w:tblCellMar><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar></w:tblPr>
<w:tblGrid>{% for text in flush_left %}<w:gridCol w:w="{{ 2000 if text else 1200 }}"/>{% endfor %}</w:tblGrid>
{% if groups | selectattr(0) | list %}
<w:tr><w:trPr><w:tblHeader/></w:trPr>{% for group, names in groups %}{{ heading(group, "center", names | length) }}{% endfor %}</w:tr>
{% endif %}
<w:tr><w:trPr><w:tblHeader/></w:trPr>
{% for name in groups | sum(attribute=1, start=[]) %}{{ heading(name, "left" if flush_left[loop.index0] else "right") }}{% endfor %}
</w:tr>
{% for row in table | shown_rows %}
<w:tr>{% for cell in row %}<w:tc>{{ paragraph(cell, align="left" if flush_left[loop.index0] else "right") }}</w:tc>{% endfor %}</w:tr>
{% endfor %}
</w:tbl>
{{ paragraph(table.caption ~ (" " ~ SYNTHETIC if table.synthetic else ""), keep=false, after=400) }}
{% endfor %}
{{ paragraph(RESEARCH_ONLY, keep=false) }}
<w:sectPr><w:pgSz w:w="16838" w:h="11906" w:orient="landscape"/><w:pgMar w:top="1000" w:right="1000" w:bottom="1000" w:left="1000" w:header="0" w:footer="0" w:gutter="0"/></w:sectPr>
</w:body></w:document>
