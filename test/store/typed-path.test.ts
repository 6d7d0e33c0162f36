import { posix, win32 } from 'node:path'
import { expect, it } from 'vitest'
import { expandPath, pathsMeant } from '../../lib/store/typed-path.ts'

const home = 'C:\\Users\\张 三'
const env = { USERPROFILE: home, UserName: '张 三', SystemDrive: 'C:', HOMEDRIVE: 'C:', HOMEPATH: '\\Users\\张 三' }
const windows = { path: win32, home, env: { ...env, API_KEY: 'sk-secret' } }

it.each([
  ['C:', 'C:\\'],
  ['c:', 'C:\\'],
  ['D:\\', 'D:\\'],
  ['Ｄ：', 'D:\\'],
  ['c:项目', 'C:\\项目'],
  ['d：＼项目＼报告', 'D:\\项目\\报告'],
  ['D：／项目／报告', 'D:\\项目\\报告'],
  ['"D:\\我的 项目"', 'D:\\我的 项目'],
  [' “ D:\\我的 项目 ”\r\n', 'D:\\我的 项目'],
  ['”D:“', 'D:\\'],
  ['「D:\\项目（旧）」', 'D:\\项目（旧）'],
  ['\ufeff\u202aD:\\项目\u202c', 'D:\\项目'],
  ['%USERPROFILE%', home],
  ['"%userprofile%\\Desktop"', `${home}\\Desktop`],
  ['％ＵＳＥＲＰＲＯＦＩＬＥ％＼Desktop', `${home}\\Desktop`],
  ['C:\\Users\\%USERNAME%', home],
  ['%HOMEDRIVE%%HOMEPATH%', home],
  ['%SystemDrive%', 'C:\\'],
  ['～＼Desktop', `${home}\\Desktop`],
  ['＼＼nas＼共享', '\\\\nas\\共享\\'],
  ['..＼别处', 'C:\\别处'],
  ['D:\\50%到80%', 'D:\\50%到80%'],
  ['%API_KEY%', 'C:\\work\\%API_KEY%'],
])('on Windows, %j is %s', (typed, expected) => {
  expect(win32.resolve('C:\\work', expandPath(typed, windows))).toBe(expected)
})

it.each([
  ['“～／我的 项目”', '/home/lin/我的 项目'],
  ['~', '/home/lin'],
  ['~lin', '~lin'],
  ['a：b＼c', 'a：b＼c'],
  ['%HOME%', '%HOME%'],
])('elsewhere, %j is %s', (typed, expected) => {
  expect(expandPath(typed, { path: posix, home: '/home/lin', env: { HOME: '/home/lin' } })).toBe(expected)
})

const mac = { path: posix, home: '/Users/lin', env: {} }
const FOLDERS = ['Desktop', 'Documents/周报', 'Downloads', '我的 项目 (旧)', '项目', 'C# 100%', '图片', 'Pictures']
const LITERAL = ['/base/【资料】', '/base/资料', '/base/a\\ b', '/base/a b', '/base/完。', '/base/完', '/base/下载']
const onDisk = [...FOLDERS.map((name) => `/Users/lin/${name}`), ...LITERAL, '/base', '/base/~', '/Users/lin']

it.each([
  ['$HOME/Desktop', '/Users/lin/Desktop'],
  ['"${HOME}/Desktop"', '/Users/lin/Desktop'],
  ['/Users/lin/我的\\ 项目\\ \\(旧\\) ', '/Users/lin/我的 项目 (旧)'],
  ['file:///Users/lin/%E9%A1%B9%E7%9B%AE/', '/Users/lin/项目'],
  ['file:///Users/lin/C# 100%', '/Users/lin/C# 100%'],
  ...['“~/项目”。', '“~/项目。”', '`~/项目`', '『~/项目』', '《~/项目》', '~/项目，'].map((typed) => [
    typed,
    '/Users/lin/项目',
  ]),
  ['~/桌面', '/Users/lin/Desktop'],
  ['桌面。', '/Users/lin/Desktop'],
  ['/Users/lin/文稿/周报', '/Users/lin/Documents/周报'],
  ['~/下载', '/Users/lin/Downloads'],
  ['~', '/Users/lin'],
  ['~/图片', '/Users/lin/图片'],
  ...['【资料】', 'a\\ b', '完。', '下载'].map((name) => [name, `/base/${name}`]),
  ...['/别处/桌面', '$HOMEWORK', 'file://nas/项目', '~/项目/桌面'].map((typed) => [typed, undefined]),
])('of the folders on a Mac, %j means %s', (typed, expected) => {
  expect(pathsMeant(typed!, '/base', mac).find((path) => onDisk.includes(path))).toBe(expected)
})

it('on Windows, keeps a backslash, reads a file address, and looks in OneDrive too', () => {
  const meant = (typed) => pathsMeant(typed, 'C:\\work', { ...windows, env: { OneDrive: 'D:\\云' } })
  expect(meant('D:\\a\\ b')).toEqual(['D:\\a\\ b'])
  expect(meant('c:')).toEqual(['C:\\'])
  expect(meant('file:///D:/a%20b')).toContain('D:\\a b')
  expect(meant('~\\文档')).toEqual([`${home}\\文档`, `${home}\\Documents`, 'D:\\云\\文档', 'D:\\云\\Documents'])
})
