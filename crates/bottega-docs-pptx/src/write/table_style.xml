<a:tblStyle styleId="{B0773E6A-51C2-4D87-8E19-6A4F2C7D9B30}" styleName="Bottega Table">
  <a:wholeTbl>
    <a:tcTxStyle><a:fontRef idx="minor"><a:prstClr val="black"/></a:fontRef><a:schemeClr val="tx1"/></a:tcTxStyle>
    <a:tcStyle>
      <a:tcBdr>
        <a:left><a:ln><a:noFill/></a:ln></a:left>
        <a:right><a:ln><a:noFill/></a:ln></a:right>
        <a:top><a:ln><a:noFill/></a:ln></a:top>
        <a:bottom><a:ln w="12700"><a:solidFill><a:schemeClr val="tx2"/></a:solidFill></a:ln></a:bottom>
        <a:insideH><a:ln w="6350"><a:solidFill><a:schemeClr val="bg1"><a:lumMod val="85000"/></a:schemeClr></a:solidFill></a:ln></a:insideH>
        <a:insideV><a:ln><a:noFill/></a:ln></a:insideV>
      </a:tcBdr>
      <a:fill><a:noFill/></a:fill>
    </a:tcStyle>
  </a:wholeTbl>
  <a:band2H>
    <a:tcStyle><a:tcBdr/><a:fill><a:solidFill><a:schemeClr val="accent1"><a:alpha val="8000"/></a:schemeClr></a:solidFill></a:fill></a:tcStyle>
  </a:band2H>
  <a:firstRow>
    <a:tcTxStyle b="on"><a:fontRef idx="minor"><a:prstClr val="black"/></a:fontRef><a:schemeClr val="bg1"/></a:tcTxStyle>
    <a:tcStyle><a:tcBdr/><a:fill><a:solidFill><a:schemeClr val="tx2"/></a:solidFill></a:fill></a:tcStyle>
  </a:firstRow>
</a:tblStyle>
