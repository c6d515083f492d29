<!-- Native AOT runs every module initializer at start, and NetVips's loads libvips. Libvips.cs runs it when it is needed. -->
<linker>
  <assembly fullname="NetVips">
    <type fullname="&lt;Module&gt;">
      <method signature="System.Void .cctor()" body="stub" />
    </type>
  </assembly>
</linker>
