; Installs for one user, with no administrator's rights. build.py defines VERSION, FROZEN, ICON and INSTALLER.
; Projects and models are in %USERPROFILE%\.dubroom, which nothing here touches.

Unicode true
SetCompressor /SOLID lzma
ManifestDPIAware true
RequestExecutionLevel user

!include LogicLib.nsh
!include MUI2.nsh
!include WinCore.nsh
!include WinMessages.nsh
!include WordFunc.nsh

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Dubroom"
!define OPEN_WITH_KEY "Software\Classes\Applications\dubroom.exe"

Name Dubroom
OutFile "${INSTALLER}"
InstallDir "$LOCALAPPDATA\Programs\Dubroom"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" InstallLocation
BrandingText "Dubroom ${VERSION}"
VIProductVersion "${VERSION}.0"
VIAddVersionKey /LANG=0 ProductName Dubroom
VIAddVersionKey /LANG=0 FileDescription "Dubroom installer"
VIAddVersionKey /LANG=0 FileVersion "${VERSION}"
VIAddVersionKey /LANG=0 LegalCopyright "GPL-3.0-or-later"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "$INSTDIR\dubroom.exe"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "$(PROJECTS_STAY)"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE Spanish

LangString PROJECTS_STAY ${LANG_ENGLISH} "Dubroom will be removed. Your projects and models stay in $PROFILE\.dubroom."
LangString PROJECTS_STAY ${LANG_SPANISH} "Se quitará Dubroom. Tus proyectos y modelos se quedan en $PROFILE\.dubroom."
LangString IN_USE ${LANG_ENGLISH} "Dubroom is in use. Close it, and any assistant that is connected to it."
LangString IN_USE ${LANG_SPANISH} "Dubroom está en uso. Ciérralo, y también los asistentes que estén conectados a él."

; A program that is running can't be opened for writing. An assistant's proxy runs with no window, so this is common.
!macro WaitUntilClosed program
    ${DoWhile} ${FileExists} "$INSTDIR\${program}"
        ClearErrors
        FileOpen $0 "$INSTDIR\${program}" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(IN_USE)" /SD IDCANCEL IDRETRY`
            Abort "$(IN_USE)"
        ${EndIf}
    ${Loop}
!macroend

; By name, because /D= may have named a folder that holds other things.
!macro RemoveProgram
    !insertmacro WaitUntilClosed dubroom.exe
    !insertmacro WaitUntilClosed dubroom.com
    ${If} ${FileExists} "$INSTDIR\Uninstall.exe"
    ${AndIf} ${FileExists} "$INSTDIR\dubroom.*"
        RMDir /r "$INSTDIR\_internal"
    ${EndIf}
    Delete "$INSTDIR\dubroom.exe"
    Delete "$INSTDIR\dubroom.com"
!macroend

; `sign` is + or -. A value past NSIS's string limit reads as empty, and writing that back would wipe the user's Path,
; so Windows is asked for its size first (of any type, unexpanded), and a long one is left alone.
!macro ChangePath sign
    System::Call 'advapi32::RegGetValueW(p ${HKEY_CURRENT_USER}, w "Environment", w "Path", i 0x1000FFFF, \
        p 0, p 0, *i 0 r1) i .r2'
    StrLen $0 ";;;$INSTDIR"
    IntOp $1 $1 / 2
    IntOp $1 $1 + $0
    ${If} $2 = 2 ; there is no such value
    ${OrIf} $2 = 0
    ${AndIf} $1 < ${NSIS_MAX_STRLEN}
        ReadRegStr $0 HKCU Environment Path
        ${WordAdd} $0 ";" "${sign}$INSTDIR" $0
        WriteRegExpandStr HKCU Environment Path $0
        SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 STR:Environment /TIMEOUT=2000
    ${EndIf}
!macroend

Section
    !insertmacro RemoveProgram ; an older version's libraries must not mix with these
    SetOutPath $INSTDIR
    WriteUninstaller "$INSTDIR\Uninstall.exe"
    File /r "${FROZEN}\*"
    CreateShortcut "$SMPROGRAMS\Dubroom.lnk" "$INSTDIR\dubroom.exe"
    WriteRegStr HKCU "${OPEN_WITH_KEY}\shell\open\command" "" '"$INSTDIR\dubroom.exe" "%1"'
    !insertmacro ChangePath +

    WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName Dubroom
    WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "$INSTDIR\dubroom.exe"
    WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation $INSTDIR
    WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\Uninstall.exe"'
    WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\Uninstall.exe" /S'
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
    SectionGetSize 0 $0
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" EstimatedSize $0
SectionEnd

Section Uninstall
    !insertmacro RemoveProgram
    Delete "$INSTDIR\LICENCES.txt"
    Delete "$INSTDIR\Uninstall.exe"
    RMDir $INSTDIR
    Delete "$SMPROGRAMS\Dubroom.lnk"
    !insertmacro ChangePath -
    DeleteRegKey HKCU "${OPEN_WITH_KEY}"
    DeleteRegKey HKCU "${UNINSTALL_KEY}"
SectionEnd
