<!-- Leaves out of the native build a method that uses reflection. Only NTLMv1 calls it, which the worker never speaks. -->
<linker>
  <assembly fullname="SMBLibrary">
    <type fullname="SMBLibrary.Authentication.NTLM.NTLMCryptography">
      <method signature="System.Security.Cryptography.ICryptoTransform CreateWeakDesEncryptor(System.Security.Cryptography.CipherMode,System.Byte[],System.Byte[])" body="remove" />
    </type>
  </assembly>
</linker>
